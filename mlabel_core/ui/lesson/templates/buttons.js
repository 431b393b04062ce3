// Buttons that edit a string of letters here, and tell the server the whole string, so that no quick press is lost.
const STYLE = `
  div { display: flex; flex-wrap: wrap; gap: 0.5rem; }
  div + div { margin-top: 0.5rem; }
  button {
    background: none; border: 1px solid var(--st-border-color); border-radius: var(--st-button-radius);
    color: inherit; cursor: pointer; font: inherit; min-height: 2.5rem; padding: 0 0.75rem; touch-action: manipulation;
  }
  button:hover:enabled { background: rgb(128 128 128 / 15%); }
  button:disabled { cursor: not-allowed; opacity: 0.4; }`;

export default function ({ parentElement: root, data, setStateValue }) {
  const own = (root.own ??= { buttons: [] });
  own.data = data;
  // While a press is on its way, the server's letters are older than these.
  if (!own.sent || own.sent === data.heard) own.letters = data.letters;

  const after = (effect) => {
    const { letters, data } = own;
    if (typeof effect === "string") return letters + effect;
    if (effect < 0) return letters.slice(0, effect);
    return letters + data.queue.slice(letters.length, letters.length + effect);
  };
  const enable = () => {
    for (const [button, effect] of own.buttons) {
      button.disabled = after(effect) === own.letters || after(effect).length > own.data.most;
    }
  };
  if (!own.buttons.length) {
    root.appendChild(document.createElement("style")).textContent = STYLE;
    for (const effects of data.rows) {
      const row = root.appendChild(document.createElement("div"));
      for (const [label, effect] of Object.entries(effects)) {
        const button = row.appendChild(document.createElement("button"));
        button.textContent = label;
        button.onclick = () => {
          own.letters = after(effect);
          own.sent = Math.max(Date.now(), (own.sent ?? 0) + 1);
          setStateValue("tap", { letters: own.letters || "none", number: own.sent });
          enable();
        };
        own.buttons.push([button, effect]);
      }
    }
  }
  enable();
}
