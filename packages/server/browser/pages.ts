// Conveniences only: every page works without this script.

for (const button of document.querySelectorAll<HTMLButtonElement>(".copyable button")) {
  const line = button.previousElementSibling;
  if (!line || !navigator.clipboard) continue;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(line.textContent);
    button.textContent = "Copied";
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  });
}

for (const hint of document.querySelectorAll<HTMLElement>(".shortcut")) hint.hidden = false;

document.querySelector("textarea")?.addEventListener("keydown", function (event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.form?.requestSubmit();
});

// In a narrow window the chosen span is below the waterfall, and so out of sight.
const [chosen, detail] = [
  document.querySelector<HTMLElement>(".waterfall [autofocus]"),
  document.querySelector("#span"),
];
if (chosen && detail && detail.getBoundingClientRect().left < chosen.getBoundingClientRect().right) {
  chosen.focus();
  detail.scrollIntoView();
}
