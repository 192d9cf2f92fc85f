//! The dirty files as a tree, each with a mark for every owner in it.

use std::fmt::Write;

use bstr::ByteSlice;

use super::changes::FileView;
use super::html::Escaped;
use super::owners::Legend;
use crate::model::printable;

/// With more files than this, the folders start closed.
const MOST_FILES_UNFOLDED: usize = 200;

/// A file with its number on the page, and what is left of its path.
type Leaf<'a> = (usize, &'a FileView, &'a [u8]);

pub fn write(page: &mut String, files: &[FileView], legend: &Legend) {
    if files.is_empty() {
        return;
    }
    let leaves: Vec<Leaf> =
        files.iter().enumerate().map(|(number, file)| (number, file, file.summary.path.as_bytes())).collect();
    *page += "<nav aria-label=\"Files\"><h2>Files</h2>\n";
    write_folder(page, &leaves, legend, files.len() <= MOST_FILES_UNFOLDED);
    *page += "</nav>\n";
}

fn first_folder<'a>(leaf: &Leaf<'a>) -> Option<&'a [u8]> {
    leaf.2.find_byte(b'/').map(|slash| &leaf.2[..=slash])
}

fn write_folder(page: &mut String, leaves: &[Leaf], legend: &Legend, is_open: bool) {
    let groups: Vec<&[Leaf]> =
        leaves.chunk_by(|a, b| first_folder(a).is_some() && first_folder(a) == first_folder(b)).collect();
    for group in groups.iter().filter(|group| first_folder(&group[0]).is_some()) {
        // Folders that hold only one other folder are shown as one.
        let (first, last) = (group[0].2, group[group.len() - 1].2);
        let alike = first.iter().zip(last).take_while(|(a, b)| a == b).count();
        let length = first[..alike].rfind_byte(b'/').map_or(0, |slash| slash + 1);
        let _ = write!(
            page,
            "<details class=\"{}\"{}><summary>{}</summary><div>",
            legend.filtered(group.iter().flat_map(|(_, file, _)| file.owners())),
            if is_open || groups.len() == 1 { " open" } else { "" },
            Escaped(printable(&first[..length]))
        );
        let inside: Vec<Leaf> =
            group.iter().map(|&(number, file, rest)| (number, file, &rest[length..])).collect();
        write_folder(page, &inside, legend, is_open);
        *page += "</div></details>\n";
    }
    for (number, file, name) in leaves.iter().filter(|leaf| first_folder(leaf).is_none()) {
        let classes = legend.filtered(file.owners());
        let _ = write!(
            page,
            "<a class=\"{classes}\" href=\"#file{number}\"><span>{}</span>",
            Escaped(printable(name))
        );
        page.extend(file.owners().into_iter().map(|owner| legend.badge(owner)));
        *page += "</a>\n";
    }
}
