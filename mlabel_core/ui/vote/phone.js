// A voter's page. It holds a few items ahead, so a tap never waits for the server, and it keeps every tap in the
// browser's storage until the server says that it was heard, so neither a reload nor a restart loses one.

// An answered item stays this long, so that the second tap of a double tap goes to it and not to the next.
const STAY_MS = 220;
const RESEND_MS = 1000;
const IDLE_MS = 3000;
const PATIENCE_MS = 10000;
const MOST_BACK = 50;
const MOST_TAPS = 50;

const randomHex = (bytes) =>
  [...crypto.getRandomValues(new Uint8Array(bytes))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

// Every text goes in as a text node, never as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const slot = `mlabel-vote-${new URLSearchParams(location.search).get("key")}`;
// `order` holds the handles of the items that were dealt, `at` the place of the one on show, and `answers` what was
// tapped for each, by question.
const own = { secret: randomHex(16), order: [], at: 0, answers: {}, taps: [] };
const cards = new Map();
let reply = {};
let sentAt = 0;
let name, drawn, moving, isSending, hasNews, isCutOff;
const [status, body] = document.querySelector("main").children;

const storage = (use) => {
  try {
    use(localStorage);
  } catch {
    // Without storage, a vote lasts as long as the page.
  }
};
// An item that is about to be left counts as left, should the page be reloaded.
const save = () => storage((kept) => kept.setItem(slot, JSON.stringify({ ...own, at: own.at + Boolean(moving) })));
const load = () => storage((kept) => Object.assign(own, JSON.parse(kept.getItem(slot))));
const isNew = (handle) => !own.answers[handle];

// One message is under way at a time. Whatever happens meanwhile goes into the next.
async function send() {
  hasNews = isSending;
  if (isSending) return;
  [isSending, sentAt] = [true, Date.now()];
  const { secret, taps, order, at } = own;
  const need = order.slice(Math.max(at - 1, 0), at + 2).filter((handle) => !cards.has(handle));
  const hand = order.filter(isNew);
  const have = hand.filter((handle) => cards.has(handle));
  const message = JSON.stringify({ secret, name, taps: taps.slice(0, MOST_TAPS), hand, need, have });
  try {
    const options = { method: "POST", body: message, signal: AbortSignal.timeout?.(PATIENCE_MS) };
    receive(await (await fetch(location.pathname + location.search, options)).json());
    isCutOff = false;
  } catch {
    isCutOff = true;
  }
  isSending = false;
  if (hasNews) send();
  draw();
}

function receive(got) {
  if (!Object.keys(got).length) throw new Error("The server did not get to this message.");
  reply = got;
  if (got.name || got.problem) name = undefined;
  if (!got.name) return;
  own.taps = own.taps.filter((tap) => !got.heard.includes(tap.id));
  for (const [handle, card] of Object.entries(got.cards)) cards.set(handle, card);
  // An item that others have filled meanwhile is dropped, unless it is on show.
  if (!hasNews && got.stage === "open") {
    const stays = (handle, place) =>
      !isNew(handle) || got.hand.includes(handle) || (place === own.at && cards.has(handle));
    own.order = own.order.filter(stays);
  }
  own.order.push(...got.hand.filter((handle) => !own.order.includes(handle)));
  for (const handle of own.order.splice(0, Math.max(own.at - MOST_BACK, 0))) {
    cards.delete(handle);
    delete own.answers[handle];
    own.at -= 1;
  }
  own.at = Math.min(own.at, own.order.length);
  save();
}

function tap(item, question, value) {
  own.taps.push({ id: randomHex(6), item, question, value });
  if (item) own.answers[item] = { ...own.answers[item], [question]: value };
  save();
  send();
}

function move(place) {
  clearTimeout(moving);
  moving = undefined;
  own.at = place;
  save();
  if (!cards.has(own.order[place])) send();
  draw();
  scrollTo(0, 0);
}

function choose(handle, question, value) {
  if (own.answers[handle]?.[question] !== value) tap(handle, question, value);
  if (reply.questions.every(([asked]) => own.answers[handle][asked])) leave();
  draw();
}

function leave() {
  moving ??= setTimeout(() => move(own.at + 1), STAY_MS);
  save();
}

function form(label, properties, button, problem, submit) {
  const box = element("input", { autocomplete: "off", required: true, ...properties });
  const onsubmit = (event) => {
    event.preventDefault();
    submit(box.value);
  };
  return element(
    "form",
    { onsubmit },
    element("label", {}, label, box),
    problem && element("p", { className: "problem", role: "alert" }, problem),
    element("button", { className: "primary" }, button),
  );
}

const notice = (title, text) => [element("h1", {}, title), element("p", {}, text)];

function joinView() {
  const join = (typed) => {
    name = typed;
    send();
  };
  return [
    ...notice("Join the vote", "Whoever runs the vote sees your nickname and your votes, and may show the nickname."),
    form("Your nickname", { maxLength: 30 }, "Join", reply.problem, join),
  ];
}

function guessView() {
  const guess = (typed) => tap("", reply.guess, typed.trim());
  const pattern = String.raw`\s*(100([.,]0*)?|\d{1,2}([.,]\d+)?|[.,]\d+)\s*%?\s*`;
  const box = { inputMode: "decimal", pattern, title: "A number from 0 to 100" };
  return [
    ...notice("Have a guess", reply.guess),
    form("Your guess, in percent", box, reply.guessed ? "Change my guess" : "Send", "", guess),
    reply.guessed && element("p", { role: "status" }, `Your guess of ${reply.guessed}% is in.`),
  ];
}

function resultView({ right, voted, classes, confusion, as_test, link }) {
  if (!voted) return notice("The answers are out", "You did not vote on any item.");
  const row = (...cells) => element("tr", {}, ...cells);
  const count = (truth) => (times, said) => element("td", { className: truth === said ? "right" : "" }, times);
  return [
    ...notice(`You got ${right} of ${voted} right`, `That is ${Math.round((100 * right) / voted)}%.`),
    element(
      "table",
      {},
      element("caption", {}, "Your confusion matrix"),
      row(element("td", {}), ...classes.map((said) => element("th", { scope: "col" }, `You said ${said}`))),
      ...classes.map((truth, at) =>
        row(element("th", { scope: "row" }, `It was ${truth}`), ...confusion[at].map(count(at))),
      ),
    ),
    as_test && element("p", {}, as_test),
    link && element("a", { href: link, target: "_blank" }, "See yourself as the medical test"),
  ];
}

function cardView(handle) {
  const { picture, cells } = cards.get(handle);
  const cell = ([column, text]) =>
    element("p", { dir: "auto" }, cells.length > 1 && element("small", {}, column), text);
  const image = { src: picture?.source, alt: "The item to vote on", className: picture?.is_blocky ? "blocky" : "" };
  const question = ([asked, classes]) =>
    element(
      "fieldset",
      { className: classes.length <= 11 && classes.every((value) => value.length <= 3) ? "short" : "" },
      element("legend", {}, reply.questions.length > 1 ? asked : reply.prompt || "Which is it?"),
      ...classes.map((value) => {
        const ariaPressed = String(own.answers[handle]?.[asked] === value);
        return element("button", { ariaPressed, dir: "auto", onclick: () => choose(handle, asked, value) }, value);
      }),
    );
  return [
    element(
      "section",
      { className: "card" },
      picture && (picture.source ? element("img", image) : element("p", {}, picture.problem)),
      ...cells.map(cell),
    ),
    ...reply.questions.map(question),
  ];
}

function votingView() {
  const handle = own.order[own.at];
  const isVoted = Object.values(own.answers[handle] ?? {}).some(Boolean);
  const skip = () => {
    if (isNew(handle)) tap(handle, reply.questions[0][0], "");
    leave();
  };
  const isFinished = !handle && !own.taps.length;
  const waiting = isFinished
    ? notice("Thank you", reply.goal ? "That was your last one. Keep this page open." : "No item needs your vote now.")
    : [element("section", { className: "card" }, element("p", {}, "Fetching the next item…"))];
  return [
    ...(cards.has(handle) ? cardView(handle) : waiting),
    element(
      "nav",
      {},
      element("button", { disabled: !own.at, onclick: () => move(own.at - 1) }, "Back"),
      cards.has(handle) && element("button", { onclick: skip }, isVoted && !moving ? "Next" : "Skip"),
    ),
  ];
}

function view() {
  if (reply.refusal) return notice("You cannot vote", reply.refusal);
  if (!reply.name && reply.problem === undefined) return [element("p", {}, "Connecting…")];
  if (!reply.name) return joinView();
  if (reply.guess) return guessView();
  if (reply.result) return resultView(reply.result);
  return reply.stage === "open" ? votingView() : notice("The vote is closed", "Thank you. Keep this page open.");
}

function draw() {
  const progress = `${reply.done}${reply.goal ? ` of ${reply.goal}` : ""} done`;
  const state = isCutOff ? "No connection: your votes are kept, and will be sent" : progress;
  status.replaceChildren(...(reply.name ? [element("b", {}, reply.name), element("span", {}, state)] : []));
  // A view that is the same is left alone: a button that was replaced under a finger would miss its tap.
  const next = element("div", {}, ...view());
  next.dataset.item = own.order[own.at] ?? "";
  if (next.outerHTML === drawn) return;
  drawn = next.outerHTML;
  const [buttons, fresh] = [body, next].map((each) => [...each.querySelectorAll("fieldset button, nav button")]);
  if (body.firstChild?.dataset.item === next.dataset.item && buttons.length > 1 && buttons.length === fresh.length) {
    for (const [at, { ariaPressed, textContent, disabled, onclick }] of fresh.entries()) {
      Object.assign(buttons[at], { ariaPressed, textContent, disabled, onclick });
    }
  } else {
    body.replaceChildren(next);
  }
}

load();
save();
draw();
// A second tab on the same link is the same voter.
addEventListener("storage", (event) => event.key === slot && document.hidden && load());
setInterval(() => {
  const wait = own.taps.length || isCutOff ? RESEND_MS : IDLE_MS;
  if (!document.hidden && !isSending && Date.now() - sentAt > wait) send();
}, 250);
send();
