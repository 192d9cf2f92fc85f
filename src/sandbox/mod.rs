//! Kept trees and check processes.
