// Written by `saiguard install`, and removed by `saiguard uninstall`.
// @ts-check
import { execFile } from "node:child_process";

/** @typedef {{ tell?: string, deny?: string }} Reply */

const WRITING_TOOLS = new Set(["edit", "write", "apply_patch", "bash"]);
/** @type {string} */
const COMMAND = "@COMMAND@";
const [SHELL, SCRIPT_FLAG] = process.platform === "win32" ? ["cmd", "/c"] : ["sh", "-c"];

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Saiguard = async ({ directory }) => {
  /** @type {Map<string, { parentID?: string, agent?: string }>} */
  const sessions = new Map();
  /** Events are not awaited by OpenCode, so a queue keeps them in order. @type {Promise<Reply>} */
  let last = Promise.resolve({});

  /**
   * Whatever goes wrong, the reply is empty and the tool call goes ahead.
   * @param {string} event
   * @param {string} sessionID
   * @param {object} [details]
   * @returns {Promise<Reply>}
   */
  const report = (event, sessionID, details) => {
    if (!sessions.has(sessionID)) sessions.set(sessionID, {});
    const payload = JSON.stringify({ event, sessionID, directory, ...sessions.get(sessionID), ...details });
    const send = () =>
      new Promise((resolve) => {
        const options = { cwd: directory, timeout: 30_000 };
        const child = execFile(SHELL, [SCRIPT_FLAG, COMMAND], options, (_error, stdout) => resolve(stdout));
        child.stdin?.on("error", () => {}).end(payload);
      });
    return (last = last.then(send).then(JSON.parse).catch(() => ({})));
  };

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const { tell } = await report("chat.message", sessionID);
      const id = `${parts.at(-1)?.id ?? "prt_"}0`;
      if (tell) parts.push({ id, sessionID, messageID: message.id, type: "text", text: tell, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!WRITING_TOOLS.has(tool)) return;
      const { deny } = await report("tool.execute.before", sessionID, { tool, callID, args });
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (!WRITING_TOOLS.has(tool)) return;
      const { tell } = await report("tool.execute.after", sessionID, { tool, callID, args });
      if (tell) result.output += `\n\n${tell}`;
    },
    "shell.env": async ({ sessionID }, { env }) => {
      // Without a session it is the person's terminal.
      env.SAIGUARD_OPENCODE_SESSION = sessionID ?? "";
      if (!sessionID) env.OPENCODE_PID = "";
    },
    event: async ({ event }) => {
      if (event.type === "session.created" || event.type === "session.updated") {
        const { id, parentID, agent } = event.properties.info;
        sessions.set(id, { parentID, agent });
      } else if (event.type === "session.idle") {
        await report(event.type, event.properties.sessionID);
      } else if (event.type === "session.deleted") {
        await report(event.type, event.properties.info.id);
      } else if (event.type === "message.part.updated") {
        const { part } = event.properties;
        if (part.type === "tool" && part.state.status === "error" && WRITING_TOOLS.has(part.tool)) {
          await report("tool.error", part.sessionID, { callID: part.callID });
        }
      }
    },
    dispose: async () => {
      await Promise.all([...sessions.keys()].map((sessionID) => report("dispose", sessionID)));
    },
  };
};
