// The Plan view: whether a sum of money should stay or move.

import { download, get } from "../../api.js";
import { h } from "../../dom.js";
import { empty, loader } from "../../loading-states.js";
import { mistake } from "../../problems.js";
import { pushInUrl } from "../../routes.js";
import * as ui from "../../widgets.js";
import { planCards } from "./answer.js";
import { planForm } from "./form.js";

const ABOUT = "Where a sum should earn most after costs. It only advises, and moves no money.";
const NO_MONEY = "Fill in “Amount”, or add what is in pools under “Held now”.";

const hasMoney = (question) => Boolean(question.amount_usd || question.hold);

export async function planView(query) {
  const { items: pools } = await get("pools");
  if (!pools.length) {
    const advice = "A plan splits your money between the pools that are stored here.";
    const placeholder = empty("No pools yet", advice, ui.linkButton("Add a pool", "add"));
    return [ui.heading("Plan", { about: ABOUT }), h("div.card", placeholder)];
  }

  const form = planForm(pools, query, ask);
  const answer = loader(async () => {
    const question = form.question();
    if (!hasMoney(question)) return h("div.card", empty("Stay or move?", NO_MONEY));
    return planCards(await get("plan", question), question.boost);
  }, "Working out the plan…");
  async function ask() {
    const question = form.question();
    if (!hasMoney(question)) throw mistake(NO_MONEY);
    pushInUrl(question);
    columns.classList.add("asked");
    scrollTo(0, 0);
    await answer.refresh();
  }

  const output = h("div.output");
  const saveReport = () =>
    download("report", { ...form.question(), format: "html" }, "curvecast-report.html");
  const onclick = () => form.elements.amount_usd.focus();
  const actions = [
    h("button.to-question", { type: "button", onclick }, "Change the question"),
    ui.actionButton("Save the weekly report", output, saveReport),
  ];
  const columns = h("div.columns.question", ui.card("Your money", {}, form), answer);
  // On a narrow screen, the answer to a question stands above its form.
  columns.classList.toggle("asked", hasMoney(Object.fromEntries(query)));
  return [ui.heading("Plan", { about: ABOUT, actions }), output, columns];
}
