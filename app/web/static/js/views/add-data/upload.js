// Choosing files to upload. Each has a form of its own, so that no option reaches another file.

import { h, passFocus } from "../../dom.js";
import { saveInUrl, setting } from "../../routes.js";
import * as ui from "../../widgets.js";
import { fileForm } from "./file-form.js";

const ABOUT = "It needs a time, and a virtual price, base APY or close. The rest is worked out.";

// These outlive the view, so that an upload's answer is still there on coming back.
const waiting = h("div.stack.output");
const reports = h("div.stack.output", { "aria-live": "polite" });
const allButton = h("button", { type: "button", onclick: uploadAll }, "Upload all");

/** One at a time, passing over any that is removed meanwhile. */
async function uploadAll() {
  for (const form of [...waiting.children]) if (form.parentNode) await form.send();
}

export function uploadCard() {
  const about = setting("replace")
    ? `Choose the file that is to replace the history of ${setting("replace")}.`
    : ABOUT;
  const files = h("div.files", allButton, waiting);
  return ui.card("From a file", { about }, dropZone(), files, reports);
}

function choose(files) {
  const forms = [...files].map((file) => {
    // A file that is chosen again, as after a correction, takes the place of its earlier copy.
    const earlier = [...waiting.children]
      .find((each) => each.file.name === file.name && !each.button.ariaDisabled);
    earlier?.remove();
    const form = fileForm(file, earlier?.replaced ?? takeReplaced(), {
      onStored(report) {
        reports.prepend(report);
        passFocus(form, report);
        form.remove();
      },
      onRemove() {
        passFocus(form, document.querySelector(".drop-zone input"));
        form.remove();
      },
    });
    return form;
  });
  waiting.append(...forms);
  forms[0]?.querySelector("input").focus();
}

/** The series that the address says to replace. Only one file gets it. */
function takeReplaced() {
  const [name, kind, simulated] = ["replace", "kind", "simulated"].map(setting);
  saveInUrl({ replace: null, kind: null, simulated: null });
  return name && { name, kind, simulated: Boolean(simulated) };
}

function dropZone() {
  function onchange({ target }) {
    choose(target.files);
    target.value = ""; // So that the same file can be chosen again.
  }
  const dragging = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("dragging", over);
    if (event.type === "drop") choose(event.dataTransfer.files);
  };
  const zone = h(
    "label.drop-zone",
    { ondragover: dragging(true), ondragleave: dragging(false), ondrop: dragging(false) },
    h("input.visually-hidden", { type: "file", multiple: true, onchange }),
    h("strong", "Drop files here, or choose them"),
    h("span.muted", "CSV, JSON, Parquet or Excel, also as .zip or .gz"),
  );
  return zone;
}
