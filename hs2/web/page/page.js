// All that users wrote enters the page as text nodes, never as markup.

const byId = id => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const cell = (...children) => element("td", {}, ...children);
const number = text => element("td", { className: "n" }, text);
const count = n => n.toLocaleString("en");

function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  const value = n / 1024 ** power;
  return `${value.toFixed(power > 0 && value < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function duration(nanoseconds) {
  const ms = nanoseconds / 1e6;
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  return ms < 120e3 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60e3)} min`;
}

// fill replaces only the rows that changed, so that a click or a selection in the others survives.
function fill(body, rows) {
  rows.forEach((row, i) => {
    const old = body.children[i];
    if (!old) body.append(row);
    else if (old.dataset.id !== row.dataset.id) old.replaceWith(row);
    else {
      old.className = row.className;
      [...row.children].forEach((td, k) => td.isEqualNode(old.children[k]) || old.children[k].replaceWith(td));
    }
  });
  while (body.children.length > rows.length) body.lastChild.remove();
}

function row(id, className, ...cells) {
  const tr = element("tr", { className }, ...cells);
  tr.dataset.id = id;
  return tr;
}

const colours = ["#e0a021", "#3b82c4", "#3f9d73", "#b5649b", "#d4643c", "#7a72c9", "#8a8a3a", "#4aa7b0"];
const samples = []; // of the pools' shares, by name
let previous;

function showPools(status) {
  const now = Date.parse(status.now);
  if (previous && now - previous.now < 500) return;
  if (previous) {
    const available = (now - previous.now) * 1e6 * status.workers;
    const share = p => Math.min(1, (p.worked - (previous.worked.get(p.name) ?? p.worked)) / available);
    samples.push({ now, shares: new Map(status.pools.map(p => [p.name, share(p)])) });
    while (now - samples[0].now > 120e3) samples.shift();
  }
  previous = { now, worked: new Map(status.pools.map(p => [p.name, p.worked])) };

  let floor = samples.map(() => 0);
  const points = heights => heights.map((h, i) => `${120 - (now - samples[i].now) / 1000},${100 - 100 * h}`);
  byId("chart").replaceChildren(...status.pools.map((pool, i) => {
    const top = floor.map((h, k) => h + (samples[k].shares.get(pool.name) ?? 0));
    const area = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
    area.setAttribute("points", [...points(top), ...points(floor).reverse()].join(" "));
    area.setAttribute("fill", colours[i % colours.length]);
    floor = top;
    return area;
  }));
  fill(byId("pools"), status.pools.map((pool, i) => {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = colours[i % colours.length];
    const share = samples.at(-1)?.shares.get(pool.name) ?? 0;
    return row(pool.name, "", cell(swatch, pool.name), number(`${Math.round(100 * share)}%`), number(pool.weight),
      number(pool.running), number(pool.queued), number(bytes(pool.memory)));
  }));
}

const chosen = () => Number(location.hash.slice(1));
const isLive = query => ["QUEUED", "RUNNING", "STREAMING"].includes(query.state);

async function cancel(id) {
  await fetch(`api/queries/${id}/cancel`, { method: "POST" });
  await refresh();
}

function showQueries(queries) {
  const rows = [...queries.filter(isLive), ...queries.filter(q => !isLive(q))].map(q => row(q.id, q.id === chosen() ? "chosen" : "",
    number(q.id), element("td", { className: q.state }, q.state.toLowerCase()), cell(q.user), cell(q.pool),
    element("td", { title: q.reason ?? "" }, q.site),
    element("td", { className: "wide" }, element("a", { href: `#${q.id}` }, q.sql.slice(0, 300) || "(a call for metadata)")),
    cell(isLive(q) ? element("progress", { value: q.progress }) : ""),
    number(duration(q.elapsed)), number(duration(q.worked)), number(count(q.rows)), number(bytes(q.memory)),
    cell(isLive(q) ? element("button", { onclick: () => cancel(q.id) }, "Cancel") : "")));
  fill(byId("queries"), rows.length ? rows : [row("none", "", element("td", { colSpan: 12 }, "No statement has run yet."))]);
}

const totalTime = step => (step.inputs ?? []).reduce((sum, input) => sum + totalTime(input), step.nanoseconds);

function tree(step, total) {
  const [name, ...rest] = step.label.split(" ");
  const figures = [`${count(step.rows)} rows`, duration(step.nanoseconds)];
  if (step.memory) figures.push(bytes(step.memory));
  if (step.spilled) figures.push(`${bytes(step.spilled)} spilled`);
  const box = element("div", { className: "step", title: step.label }, element("b", {}, name),
    element("span", { className: "label" }, rest.join(" ")), element("span", { className: "figures" }, figures.join(" · ")));
  box.style.setProperty("--cost", `${100 * step.nanoseconds / (total || 1)}%`);
  return element("li", {}, box, element("ul", {}, ...(step.inputs ?? []).map(input => tree(input, total))));
}

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

async function showDetail(query) {
  byId("detail").hidden = !query;
  if (!query) return;
  const plan = await load(`api/queries/${query.id}/plan`);
  setText("detail-title", `Query ${query.id}, ${query.state.toLowerCase()}`);
  setText("sql", query.sql);
  const remote = query.site === "cluster";
  setText("site", query.reason ? `On ${remote ? "the Spark cluster" : "this server"}, because ${query.reason}` : "");
  setText("error", query.error ?? "");
  const drawn = plan ? tree(plan, totalTime(plan)) : element("li", {}, remote ? "EXPLAIN shows the cluster's plan." : "This statement has run no plan.");
  if (!drawn.isEqualNode(byId("plan").firstChild)) byId("plan").replaceChildren(drawn);
}

async function load(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function refresh() {
  try {
    const status = await load("api/status");
    setText("load", `${status.workers} workers · ${count(status.open)} sessions · ` +
      `${bytes(status.memory)} of ${bytes(status.memoryLimit)} held by queries · ${bytes(status.spilled)} on disk`);
    showPools(status);
    showQueries(status.queries);
    fill(byId("sessions"), status.sessions.map(s => row(s.id, "", number(s.id), cell(s.user), cell(s.address), cell(s.database),
      cell(new Date(s.opened).toLocaleString()))));
    await showDetail(status.queries.find(q => q.id === chosen()));
    setText("trouble", "");
  } catch (error) {
    setText("trouble", `The server does not answer (${error.message}). This is what it last said.`);
  }
}

addEventListener("hashchange", () => refresh().then(() => byId("detail").scrollIntoView({ block: "nearest" })));
for (;;) {
  await refresh();
  await new Promise(resolve => setTimeout(resolve, 1000));
}
