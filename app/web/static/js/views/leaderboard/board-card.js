// What the cards of a leaderboard share.

import { badge, card, simulatedBadge } from "../../widgets.js";

export const boardCard = (board, title, about, ...content) =>
  card(title, { about, actions: simulatedBadge(board) }, content);

export const outsideBadge = ({ outside }) =>
  outside && badge("Outside", "warn", "Its forecasts were sent in, and may use later data");
