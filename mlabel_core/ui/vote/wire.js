// Carries messages between phone.js and the server.
export default function ({ data, setStateValue }) {
  window.mlabelWire = { reply: data, send: (message) => setStateValue("message", message) };
  dispatchEvent(new Event("mlabel-reply"));
}
