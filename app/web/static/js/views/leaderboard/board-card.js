// What the cards of a leaderboard share.

import { setting } from "../../routes.js";
import { badge, card, simulatedBadge } from "../../widgets.js";

export const boardCard = (board, title, about, ...content) =>
  card(title, { about, actions: simulatedBadge(board) }, content);

/** For a card that “Compare with” does not change. */
export const keepsBaseline = () =>
  setting("reference") ? " This card keeps the baseline, whatever “Compare with” says." : "";

export const outsideBadge = ({ outside }) =>
  outside && badge("Outside", "warn", "Its forecasts were sent in, and may use later data");
