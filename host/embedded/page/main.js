// Signs in, and shows the view that the address names.

import * as api from "./lib/api.js";
import { h } from "./lib/dom.js";
import { reason } from "./lib/format.js";
import { refresh } from "./lib/live.js";
import { button, navigation } from "./lib/parts.js";
import { auditView } from "./views/audit.js";
import { pipelineView } from "./views/pipeline.js";
import { pipelinesView } from "./views/pipelines.js";
import { brand, signInView } from "./views/sign-in.js";
import { tenantsView } from "./views/tenants.js";
import { usageView } from "./views/usage.js";

/** @import { Session } from "./lib/types.js" */
/** @typedef {[id: string, title: string, view: (signal: AbortSignal, session: Session) => HTMLElement]} Section */

/** @type {Section} */
const PIPELINES = ["pipelines", "Pipelines", pipelinesView];
/** @type {Section} */
const AUDIT = ["audit", "Audit log", auditView];
/** @type {Record<Session["role"], Section[]>} */
const SECTIONS = {
  operator: [PIPELINES, ["tenants", "Tenants", tenantsView], AUDIT],
  tenant: [PIPELINES, ["usage", "Usage", usageView], AUDIT],
};

/** @type {Session | null} */
let session = null;
let showing = new AbortController();

/** @param {string} url without a pipeline's tab, which its view follows by itself */
const place = (url) => new URL(url).hash.split("/").slice(0, 4);

function show() {
  if (!session) return;
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const [, wanted, tenant, name] = place(location.href);
  const sections = SECTIONS[session.role];
  const [current, title, view] = sections.find(([id]) => id === wanted) ?? PIPELINES;
  const pipeline = current === "pipelines" && tenant && name ? { tenant, name } : null;
  const bar = h(
    "header",
    "bar",
    brand(),
    navigation(
      "Sections",
      sections.map(([id, title]) => [title, `#/${id}`, id === current]),
    ),
    h("span", "muted who", session.tenant?.name ?? "operator"),
    button("Sign out", leave, "small"),
  );
  const content = pipeline ? pipelineView(signal, pipeline) : view(signal, session);
  document.title = `${pipeline?.name ?? title} · wasmill`;
  document.body.replaceChildren(bar, h("main", "", content));
}

async function signIn() {
  session = await api.whoami();
  show();
}

/** @param {string} [why] */
function showSignIn(why) {
  session = null;
  showing.abort();
  document.title = "Sign in · wasmill";
  document.body.replaceChildren(signInView(signIn, why));
}

function leave() {
  api.token.forget();
  showSignIn();
  location.hash = "";
}

api.sessionEvents.addEventListener("rejected", () => {
  api.token.forget();
  if (session) showSignIn("The token is no longer valid. Sign in with the new one.");
});
addEventListener("hashchange", ({ oldURL, newURL }) => {
  if (place(oldURL).join() === place(newURL).join()) refresh();
  else show();
});

if (api.token.get()) await signIn().catch((error) => showSignIn(reason(error)));
else showSignIn();
