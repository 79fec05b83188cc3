# Kang and McAuley, "Self-Attentive Sequential Recommendation", ICDM 2018, table III. The authors
# draw negatives with replacement, and may draw the validation item; ours are distinct and unseen.
# costly/kang-2018.yaml has the trained models.
title: Kang and McAuley 2018
seeds: [0, 1, 2]

datasets:
  games-sasrec:
    use: sequences
    with:
      path:
        url: https://raw.githubusercontent.com/kang205/SASRec/e3738967fddab206d6eeb4fda433e7a7034dd8b1/data/Video.txt
        sha256: b7376fe24430743f411dc7f567285657b2adb3f74361cc7ba0aee94f3024b651
        folder: games-sasrec
    split: last-item

experiments:
  sampled:
    datasets: [games-sasrec]
    task: next-item
    exclude: history
    candidates: {sample: 100}
    test_users: 10000
    models: [{use: top, label: PopRec}]
    metrics: [hit@10, ndcg@10]
    published:
      - source: Kang and McAuley 2018
        file: published/kang-2018.csv
        margin: 10%
        rows: [PopRec, BPR, FPMC, TransRec, SASRec]
