// A column takes its new colour at once. The server hears only of Apply, since roles often change in pairs.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".reading");
  if (root.shown !== data.table) root.innerHTML = root.shown = data.table;
  const menus = [...root.querySelectorAll("select")];
  const changed = () => menus.filter((menu) => !menu.selectedOptions[0].defaultSelected);

  function paint() {
    for (const menu of menus) {
      const place = menu.parentElement.cellIndex;
      for (const row of root.querySelectorAll("tr")) row.cells[place].dataset.role = menu.value;
    }
    root.querySelector(".actions").hidden = !changed().length;
  }

  root.onchange = paint;
  root.onclick = ({ target }) => {
    const action = target.dataset.action;
    if (action === "cancel") {
      for (const menu of menus) menu.value = menu.querySelector("[selected]").value;
      paint();
    } else if (action) {
      const roles = changed().map((menu) => [Number(menu.dataset.column), menu.value]);
      setTriggerValue("applied", { roles, toAll: action === "all" });
    }
  };
}
