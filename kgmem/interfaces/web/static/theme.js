// The page follows the system's light or dark, until the user chooses.

const KEY = "kgmem-theme";

export function offerThemes(toggle) {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem(KEY) ?? "";
  toggle.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (dataset.theme || system) === "dark" ? "light" : "dark";
    dataset.theme = next === system ? "" : next;
    localStorage.setItem(KEY, dataset.theme);
  });
}
