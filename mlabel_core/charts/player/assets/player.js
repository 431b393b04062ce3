// Plays the panels that charts/player builds. All that is drawn comes from there; this file only keeps time.

const FAST_MS = 50;
// The first half-steps wait long enough to be read, and later ones, which move less, ever more briefly.
const READING_MS = 1300;
const QUICKENING = 0.86;
const LEAST_MS = 90;
const GLIDE_MS = 450;
const KEYS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };
// What is open or scrolls keeps every key. A field keeps its arrows, but not the page keys that a clicker sends.
const KEEPS_KEYS = '[aria-expanded="true"][role="combobox"], [role="menu"], [role="listbox"], textarea, canvas';
const KEEPS_ARROWS = 'input:not(.scrub, [type="checkbox"], [type="radio"]), [role="slider"]';
// Arrows move along a row of choices only for someone who came to it by Tab. After a click, they mean the player.
const CHOICES = '[role="tab"], [role="radio"], [role="radiogroup"], [role="toolbar"], [type="radio"]';

// One for the browser tab, since players come and go. Steps taken since the user's last choice also count on the run
// that the choice brings, which may arrive after them.
const keyboard = (window.mlabelKeyboard ??= listenToKeys());

function listenToKeys() {
  const state = { cameByTab: false, stepsSinceChoice: 0, player: null };
  const choose = () => Object.assign(state, { cameByTab: false, stepsSinceChoice: 0 });
  for (const choice of ["pointerdown", "popstate"]) addEventListener(choice, choose, true);
  // Heard first and wherever the focus is, since a speaker with a clicker cannot put it back.
  const onKey = (event) => {
    if (event.key === "Tab") state.cameByTab = true;
    if (event.key === "Enter" || event.key === " ") choose();
    if (!asksForStep(event, state.cameByTab)) return void (state.stepsSinceChoice = 0);
    const isShown = state.player?.root.isConnected;
    if (isShown ? !state.player.isInView() : !document.querySelector('[class*="st-key-plotly-loader"]')) return;
    event.preventDefault();
    event.stopPropagation();
    state.stepsSinceChoice += KEYS[event.key];
    if (isShown) state.player.stepBy(KEYS[event.key], !event.repeat);
  };
  addEventListener("keydown", onKey, true);
  return state;
}

function asksForStep({ key, target, altKey, ctrlKey, metaKey, shiftKey }, cameByTab) {
  if (!(key in KEYS) || altKey || ctrlKey || metaKey || shiftKey) return false;
  const keepsArrows = target.closest(KEEPS_ARROWS) || (cameByTab && target.closest(CHOICES));
  return !target.closest(KEEPS_KEYS) && !(key.startsWith("Arrow") && keepsArrows);
}

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Sets attributes that are named by dotted paths, such as "marker.color".
function assign(target, values) {
  for (const [path, value] of Object.entries(values)) {
    const keys = path.split(".");
    const last = keys.pop();
    keys.reduce((inner, key) => (inner[key] ??= {}), target)[last] = value;
  }
  return target;
}

function valuesAt(moving, step) {
  return Object.fromEntries(moving.map(([path, { values, at }]) => [path, values[at[step]]]));
}

function legendKey({ name, shape, colour }, ink) {
  const swatch = element("i", shape);
  if (colour !== ink) swatch.style.color = colour;
  return element("span", "", swatch, name);
}

class Panel {
  constructor(onPick) {
    this.title = element("strong", "");
    this.hint = element("span", "");
    this.plot = element("div", "plot");
    this.picture = element("img", "");
    const heading = element("figcaption", "", this.picture, this.title, " ", this.hint);
    this.legend = element("div", "keys");
    this.box = element("figure", "panel", heading, this.legend, element("div", "frame", this.plot));
    this.onPick = onPick;
    this.sizes = new ResizeObserver(() => this.resize());
  }

  describe(spec, ink) {
    this.spec = spec;
    this.title.textContent = spec.title;
    const { source = "", problem = "", is_blocky = false } = spec.picture ?? {};
    this.hint.textContent = `${spec.hint} ${problem}`.trim();
    Object.assign(this.picture, { hidden: !source, alt: "Its picture", className: is_blocky ? "blocky" : "" });
    if (source) this.picture.src = source;
    this.legend.replaceChildren(...spec.keys.map((key) => legendKey(key, ink)));
    this.box.dataset.panel = spec.name;
    this.box.style.setProperty("--share", spec.share);
    this.box.style.setProperty("--stacked-height", `${spec.stacked_height}px`);
  }

  draw(step, { config, ink }) {
    const { color, fontFamily } = getComputedStyle(this.plot);
    const drawn = JSON.stringify([this.spec, color]).replaceAll(`"${ink}"`, `"${color}"`);
    if (drawn === this.drawn) return this.show(step, 0);
    const first = !this.drawn;
    [this.drawn, this.step] = [drawn, step];
    [this.themed] = JSON.parse(drawn);

    const traces = structuredClone(this.themed.tracks).map(({ still, moving }) =>
      assign({}, { ...still, ...valuesAt(Object.entries(moving), step) }),
    );
    const layout = assign(this.themed.layout, { ...this.size(), "font.color": color, "font.family": fontFamily });
    Plotly.react(this.plot, traces, layout, { ...config, responsive: false });
    this.slideVeil(0);
    if (first) this.listen();
  }

  slideVeil(glideMs) {
    const veil = this.plot.querySelector(".traceveil");
    if (!veil) return;
    veil.style.transition = `transform ${glideMs}ms ease-in-out`;
    veil.style.transform = `translateX(${100 * this.themed.veil[this.step]}%)`;
  }

  listen() {
    const itemAt = (event) => event.points[0]?.customdata?.[0];
    const pickable = (event) => Number.isInteger(itemAt(event));
    this.plot.on("plotly_click", (event) => pickable(event) && this.onPick(itemAt(event)));
    this.plot.on("plotly_hover", (event) => this.plot.classList.toggle("over-item", pickable(event)));
    this.plot.on("plotly_unhover", () => this.plot.classList.remove("over-item"));
    this.sizes.observe(this.plot);
  }

  size() {
    const points = parseFloat(getComputedStyle(this.plot).fontSize);
    const fonts = { "font.size": points, "xaxis.title.font.size": points, "yaxis.title.font.size": points };
    return { width: this.plot.clientWidth, height: this.plot.clientHeight, ...fonts };
  }

  // Plotly leaves a plot half resized if it is in the middle of a step.
  async resize() {
    while (this.stepping) await this.stepping;
    if (!this.plot.layout) return;
    const [size, { width, height }] = [this.size(), this.plot.layout];
    if (size.width && (size.width !== width || size.height !== height)) Plotly.relayout(this.plot, size);
  }

  // Redraws only what differs from the step on screen.
  show(step, glideMs) {
    const frame = { data: [], traces: [] };
    this.themed.tracks.forEach(({ moving }, trace) => {
      const changed = Object.entries(moving).filter(([, { at }]) => at[step] !== at[this.step]);
      if (!changed.length) return;
      frame.traces.push(trace);
      frame.data.push(valuesAt(changed, step));
    });
    this.step = step;
    this.slideVeil(glideMs);
    if (!frame.traces.length) return;
    const { motion } = this.spec;
    if (glideMs && motion !== "glide") this.fadeOut(glideMs);
    this.stepping = Plotly.animate(this.plot, structuredClone(frame), {
      transition: { duration: motion === "glide" ? glideMs : 0 },
      frame: { duration: 0, redraw: motion === "redraw" },
    }).finally(() => (this.stepping = null));
    return this.stepping;
  }

  // Lays a copy of what is on screen over the plot, and lets the next step show through it.
  fadeOut(duration) {
    const drawings = [...this.plot.querySelectorAll(".main-svg")].map((drawing) => drawing.cloneNode(true));
    const copy = element("div", "fading", ...drawings);
    this.plot.after(copy);
    copy.animate({ opacity: [1, 0] }, { duration, easing: "ease-in-out" }).onfinish = () => copy.remove();
  }

  remove() {
    this.sizes.disconnect();
    window.Plotly?.purge(this.plot);
  }
}

class Player {
  constructor(root) {
    this.root = root;
    this.panels = new Map();
    this.part = (selector) => root.querySelector(selector);
    this.part(".play").onclick = () => (this.playing ? this.pause() : this.play());
    this.part(".back").onclick = () => this.stepBy(-1);
    this.part(".forward").onclick = () => this.stepBy(1);
    this.part(".scrub").oninput = (event) => this.seek(event.target.valueAsNumber, 0);
    this.part(".fast").onclick = (event) => (event.target.ariaPressed = this.fast = !this.fast);
    this.part(".enlarge").onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();
    // What stands above the player can grow, and the window can shrink.
    this.room = new ResizeObserver(() => this.fitToWindow());
    this.scroller = root.closest('[data-testid="stMain"]') ?? document.documentElement;
    this.room.observe(this.scroller);
    this.room.observe(root.closest('[data-testid="stMainBlockContainer"]') ?? document.body);
  }

  isInView() {
    const { top, bottom, height } = this.root.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0) > Math.min(height, innerHeight) / 2;
  }

  fitToWindow() {
    const top = this.root.getBoundingClientRect().top + this.scroller.scrollTop;
    const below = innerHeight - top - 10;
    // A player far down its page is scrolled to, and then has the window to itself.
    const height = below >= 340 ? below : innerHeight - 200;
    const most = Math.max(660, 0.45 * this.root.clientWidth);
    this.root.style.setProperty("--fitted-height", `${Math.round(Math.min(Math.max(height, 390), most))}px`);
  }

  async load(spec) {
    const sameRun = spec.run === this.spec?.run;
    this.spec = spec;
    this.last = spec.captions.length - 1;
    if (!sameRun) {
      this.playing = null;
      const length = this.last + 1;
      this.step = (((this.last + keyboard.stepsSinceChoice) % length) + length) % length;
      keyboard.stepsSinceChoice = 0;
    }
    this.part(".scrub").max = this.last;
    for (const control of this.root.querySelectorAll(".play, .back, .forward, .scrub, .fast")) {
      control.disabled = this.last === 0;
    }
    this.part(".story").hidden = !spec.story;
    this.part(".story strong").textContent = spec.story?.title;
    this.part(".story span").textContent = spec.story?.text;
    this.arrange();
    this.label();
    this.fitToWindow();
    this.ready = false;
    while (!window.Plotly) await sleep(10);
    await this.moving;
    if (spec !== this.spec) return;
    for (const panel of this.panels.values()) panel.draw(this.step, spec);
    this.ready = true;
    Object.assign(this.root.dataset, { run: spec.run, step: this.step });
    requestAnimationFrame(() => setTimeout(() => performance.mark("player-drawn")));
  }

  // Panels that stay keep their plots, so a changed setting redraws in place.
  arrange() {
    const before = this.panels;
    this.panels = new Map();
    const columns = this.spec.columns.map(({ share, panels }) => {
      const boxes = panels.map((spec) => {
        const panel = before.get(spec.name) ?? new Panel((item) => this.onPick(item));
        this.panels.set(spec.name, panel);
        panel.describe(spec, this.spec.ink);
        return panel.box;
      });
      const column = element("div", "column", ...boxes);
      column.style.setProperty("--share", share);
      return column;
    });
    this.part(".columns").replaceChildren(...columns);
    for (const [name, panel] of before) if (!this.panels.has(name)) panel.remove();
  }

  label() {
    const { title, text } = this.spec.captions[this.step];
    this.part(".caption strong").textContent = title;
    this.part(".caption span").textContent = text;
    Object.assign(this.part(".scrub"), { value: this.step, ariaValueText: title });
    this.part(".play span").textContent = this.playing ? "Pause" : "Play";
    this.root.classList.toggle("playing", Boolean(this.playing));
  }

  // One drawing at a time: a scrub that outruns it skips to where the handle is now.
  async show(step, glideMs) {
    this.step = Math.min(Math.max(step, 0), this.last);
    this.label();
    if (this.moving || !this.ready) return this.moving;
    const glides = !matchMedia("(prefers-reduced-motion)").matches;
    this.moving = (async () => {
      let shown;
      do {
        shown = this.step;
        await Promise.all([...this.panels.values()].map((panel) => panel.show(shown, glides ? glideMs : 0)));
        this.root.dataset.step = shown;
      } while (shown !== this.step && this.ready);
      this.moving = null;
    })();
    return this.moving;
  }

  seek(step, glideMs) {
    this.playing = null;
    this.show(step, glideMs);
  }

  // The run opens on its last step, so a step past either end comes round to the other.
  stepBy(steps, comesRound = true) {
    const step = this.step + steps;
    this.seek(comesRound ? (step + this.last + 1) % (this.last + 1) : step, GLIDE_MS);
  }

  pause() {
    this.playing = null;
    this.label();
  }

  async play() {
    const turn = (this.playing = Symbol());
    let step = this.step === this.last ? 0 : this.step + 1;
    while (this.playing === turn) {
      const wait = this.fast ? FAST_MS : Math.max(READING_MS * QUICKENING ** step, LEAST_MS);
      const glide = wait > 300 ? Math.min(GLIDE_MS, 0.8 * wait) : 0;
      await Promise.all([this.show(step, glide), step < this.last && sleep(wait)]);
      if (this.playing === turn && step++ === this.last) this.pause();
    }
  }

  close() {
    this.playing = null;
    this.room.disconnect();
    for (const panel of this.panels.values()) panel.remove();
  }
}

const players = new WeakMap();

export default function mount({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".player");
  if (!players.has(root)) players.set(root, new Player(root));
  const player = players.get(root);
  player.onPick = (item) => setTriggerValue("picked", item);
  // In a long document the page keys must go on scrolling.
  if (!data.leavesKeys) keyboard.player = player;
  player.load(JSON.parse(data.player));
  return () => player.close();
}
