// The API's remedies name its own fields and calls. The page names its controls instead.

const REWORDINGS = [
  [/\bamount_usd\b/g, "“Amount”"],
  [/\bhold(?= has| names)/g, "“Held now”"],
  [/leave out min_tvl/g, "clear “Least TVL”"],
  [/(?<=(later|earlier) )start\b/g, "“Start”"],
  [/more rebalance_days/g, "raise “Rebalance every”"],
  [/Set it with PATCH \S+ \{.*?\}/g, "Set it on the pool's page, under “Denomination”"],
  [/with POST \S+ or POST \S+\./g, "under “Add data”."],
];

export const inPageWords = (message) =>
  REWORDINGS.reduce((text, rewording) => text.replace(...rewording), message);
