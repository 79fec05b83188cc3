# EASE on BARS's leaderboard. It needs 6.7 GB.
extends: ../zhu-2022.yaml

experiments:
  gowalla:
    models: [{use: ease, label: EASE^R, with: {recipe: published, l2: 80}}]
