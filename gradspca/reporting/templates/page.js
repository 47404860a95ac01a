"use strict";
const MOST_OPENED = 6;
const SHORTEST_LABEL = 3; // Fewer letters are in most labels.
const search = document.getElementById("search");
const modules = [...document.querySelectorAll("#modules details")].map((element) => ({
  element,
  label: element.querySelector("summary strong")?.textContent.toLowerCase() ?? "",
  genes: [...element.querySelectorAll(".genes tbody tr")].map((row) => ({
    row,
    names: [...row.querySelectorAll("td:not(.n)")].map((cell) => cell.textContent.toLowerCase()),
  })),
}));
const known = new Set(modules.flatMap(({ genes }) => genes.flatMap(({ names }) => names)));

function showMatches() {
  const typed = search.value.trim();
  // A name may itself hold a space or a comma.
  const words = known.has(typed.toLowerCase()) ? [typed] : typed.split(/[\s,;]+/).filter(Boolean);
  // One word also finds the names that start with it. A list finds whole names.
  const fits = (name, word) => (words.length === 1 ? name.startsWith(word) : name === word);
  const unmatched = new Map(words.map((word) => [word.toLowerCase(), word]));
  const wanted = [...unmatched.keys()];
  const counts = [];
  const labelled = [];
  for (const { element, label, genes } of modules) {
    const name = element.querySelector("b").textContent;
    const isLabelled = typed.length >= SHORTEST_LABEL && label.includes(typed.toLowerCase());
    let count = 0;
    for (const { row, names } of genes) {
      const matched = wanted.filter((word) => names.some((name) => fits(name, word)));
      matched.forEach((word) => unmatched.delete(word));
      row.hidden = !isLabelled && words.length > 0 && matched.length === 0;
      count += matched.length > 0;
    }
    element.hidden = !isLabelled && words.length > 0 && count === 0;
    element.open = count > 0 && counts.length < MOST_OPENED;
    if (count > 0) counts.push(`${count} in ${name}`);
    if (isLabelled) labelled.push(name);
  }
  document.getElementById("found").textContent = [
    counts.length > 0 ? `Matching genes: ${counts.join(", ")}.` : "",
    labelled.length > 0 ? `Matching labels: ${labelled.join(", ")}.` : "",
    unmatched.size > 0 && labelled.length === 0 ? `In no module: ${[...unmatched.values()].join(", ")}.` : "",
  ].filter(Boolean).join(" ");
}

function openModule(anchor) {
  const module = modules.find(({ element }) => `#${element.id}` === anchor);
  if (!module) return;
  if (search.value) {
    search.value = "";
    showMatches();
  }
  module.element.open = true;
}

search.addEventListener("input", showMatches);
document.addEventListener("click", (event) => openModule(event.target.closest("a")?.hash));
openModule(location.hash);
