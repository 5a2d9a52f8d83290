// The HTTP API. Addresses are relative, so the page also works under a proxy's prefix.

/** @import * as T from "./types.js" */

const TOKEN = "wasmill.token";
/** For reads only: a deploy takes as long as its upload and its compilation. */
const READ_TIMEOUT_MS = 20_000;

/** Raises "rejected" when the server does not know the token. */
export const sessionEvents = new EventTarget();

/** The token lasts as long as the tab, and goes only into the Authorization header. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @template Reply
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
async function call(method, path, body) {
  const sent = token.get();
  const response = await fetch(`api/v1/${path}`, {
    method,
    headers: { authorization: `Bearer ${sent}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : null,
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) {
    /** @type {unknown} */
    const reply = await response.json();
    return /** @type {Reply} */ (reply);
  }
  if (response.status === 401 && sent === token.get()) {
    sessionEvents.dispatchEvent(new Event("rejected"));
  }
  // A proxy's refusal is not JSON.
  const refusal = /** @type {Promise<{ error?: string } | null>} */ (
    response.json().catch(() => null)
  );
  const message = (await refusal)?.error ?? `The server answered ${response.status}.`;
  throw new Refusal(response.status, message);
}

/** @returns {Promise<T.Session>} */
export const whoami = () => call("GET", "whoami");
/** @returns {Promise<{ pipelines: T.Summary[] }>} */
export const pipelines = () => call("GET", "pipelines");
/** @returns {Promise<{ tenants: T.Tenant[] }>} */
export const tenants = () => call("GET", "tenants");
/** @returns {Promise<{ nodes: T.FleetNode[] }>} */
export const nodes = () => call("GET", "nodes");
/** @returns {Promise<{ entries: T.AuditEntry[] }>} */
export const audit = () => call("GET", "audit?limit=200");

/** @type {(tenant: string, upload: object) => Promise<T.Summary>} */
export const deploy = (tenant, upload) =>
  call("POST", `pipelines?${new URLSearchParams({ tenant })}`, upload);

/** @type {(name: string, settings: Partial<T.Settings>) => Promise<T.NewToken>} */
export const addTenant = (name, settings) => call("POST", "tenants", { name, ...settings });

/** @param {string} name */
export function tenant(name) {
  const path = `tenants/${encodeURIComponent(name)}`;
  return {
    /** @type {(settings: Partial<T.Settings>) => Promise<unknown>} */
    set: (settings) => call("PATCH", path, settings),
    /** @returns {Promise<T.NewToken>} */
    rotate: () => call("POST", `${path}/rotate`),
    suspend: () => call("POST", `${path}/suspend`),
    resume: () => call("POST", `${path}/resume`),
    remove: () => call("DELETE", path),
  };
}

/** @param {T.Address} address */
export function pipeline({ tenant, name }) {
  const path = (part = "", query = {}) =>
    `pipelines/${encodeURIComponent(name)}${part}?${new URLSearchParams({ tenant, ...query })}`;
  return {
    /** @returns {Promise<T.Status>} */
    status: () => call("GET", path()),
    /** @returns {Promise<T.History>} */
    history: () => call("GET", path("/history")),
    /** @type {(after: number | undefined, limit: number) => Promise<T.Logs>} */
    logs: (after, limit) =>
      call("GET", path("/logs", after === undefined ? { limit } : { after, limit })),
    /** @returns {Promise<{ dead_letters: T.DeadLetter[] }>} */
    deadLetters: () => call("GET", path("/dead-letters")),
    pause: () => call("POST", path("/pause")),
    resume: () => call("POST", path("/resume")),
    /** @param {number} to */
    rollBack: (to) => call("POST", path("/rollback"), { to }),
    delete: () => call("DELETE", path()),
    /** @type {(range: T.Range) => Promise<T.Plan>} */
    plan: (range) => call("POST", path("/plan"), range),
    /** @type {(request: T.Range & { again: boolean, allow_stale: boolean }) => Promise<{ replay: T.Replay | null }>} */
    replay: (request) => call("POST", path("/replays"), request),
    /** @param {number} id */
    cancelReplay: (id) => call("DELETE", path(`/replays/${id}`)),
  };
}
