// Mends two habits of Streamlit's page, once for each browser tab.
if (!window.mlabelTab) {
  window.mlabelTab = true;

  // Streamlit makes a step of history from every parameter that a run writes. Keep one for each thing the user does.
  let hasActed = false;
  let hasSteppedOnPage = false;
  for (const action of ["pointerup", "keydown"]) addEventListener(action, () => (hasActed = true), true);
  const push = history.pushState.bind(history);
  const keyOf = (address) => new URLSearchParams(address.search).get("work");
  history.pushState = (state, title, address) => {
    const next = new URL(address, location);
    const isNewPage = next.pathname !== location.pathname;
    // A quick page's parameters can arrive before its path, and then they have made its step already.
    const isPageStep = hasActed || !hasSteppedOnPage;
    // Work that has just been saved is the same work, at a new address.
    const isStep = isNewPage ? isPageStep : hasActed && Boolean(keyOf(location) || !keyOf(next));
    isStep ? push(state, title, address) : history.replaceState(state, title, address);
    if (hasActed || isNewPage) hasSteppedOnPage = isStep && !isNewPage;
    hasActed = false;
  };
  addEventListener("popstate", () => (hasActed = hasSteppedOnPage = false));

  // A box that kept the focus after a choice would swallow the keys that decide an item.
  const releaseFocus = () => {
    const box = document.activeElement;
    if (box?.closest('[class*="st-key-releases-focus"]')) setTimeout(() => box.blur(), 50);
  };
  addEventListener("keydown", ({ key }) => key === "Enter" && releaseFocus(), true);
  addEventListener(
    "pointerup",
    ({ target }) => target.closest?.('[role="option"], [aria-label^="Clear"]') && setTimeout(releaseFocus, 50),
    true,
  );
}
