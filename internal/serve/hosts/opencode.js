// Written by "peer setup", which rewrites this file. It passes OpenCode's events to "peer hook".
import { execFile } from "node:child_process"

const [program, ...args] = COMMAND
const server = SERVER

// A hook that fails says nothing.
const run = (event) =>
  new Promise((resolve) => {
    const child = execFile(program, args, { timeout: TIMEOUT }, (error, output) => resolve(error ? "" : output))
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  })
    .then(JSON.parse)
    .catch(() => ({}))

export const Witan = async ({ client, directory }) => {
  const roots = new Map() // a subagent has a session of its own, below the user's
  const started = new Set()
  const compacted = new Set()

  const root = async (id) => {
    if (!roots.has(id)) {
      const { data } = await client.session.get({ path: { id } })
      roots.set(id, data.parentID ? await root(data.parentID) : id)
    }
    return roots.get(id)
  }

  // A fork has messages before its first prompt, and so has a session that is resumed.
  const start = async (id) => {
    const { data } = await client.session.messages({ path: { id }, query: { limit: 1 } }).catch(() => ({}))
    return { source: data?.length === 0 ? "startup" : "resume" }
  }

  const hook = async (name, id, fields) => {
    const session = await root(id).catch(() => "")
    const agent = session === id ? "" : id
    const answer = await run({ host: "opencode", hook_event_name: name, session_id: session, agent_id: agent, cwd: directory, ...fields })
    if (answer.systemMessage) client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {})
    return answer.hookSpecificOutput?.additionalContext
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const contexts = []
      if (!started.has(sessionID)) {
        started.add(sessionID)
        if ((await root(sessionID).catch(() => "")) === sessionID) contexts.push(await hook("SessionStart", sessionID, await start(sessionID)))
      }
      const prompt = parts.filter((p) => p.type === "text" && !p.synthetic).map((p) => p.text).join("\n")
      contexts.push(await hook("UserPromptSubmit", sessionID, { prompt, message: message.id, compacted: compacted.delete(sessionID) }))
      const text = contexts.filter(Boolean).join("\n")
      const id = `${parts.at(-1)?.id ?? "prt_" + message.id}${server}` // parts are kept in the order of their ids
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool.startsWith(server + "_")) await hook("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      await hook("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: result?.output ?? result?.content })
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") compacted.add(event.properties.sessionID)
    },
  }
}
