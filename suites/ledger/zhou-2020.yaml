# Zhou et al., "S3-Rec: Self-Supervised Learning for Sequential Recommendation with Mutual
# Information Maximization", CIKM 2020: the paper's sampled table, the full ranking of its README,
# and its shipped logs. Only SASRec has a published recipe. costly/zhou-2020.yaml trains it on the
# three larger datasets.
title: S3-Rec (Zhou et al. 2020)
seeds: [0, 1, 2]

groups:
  s3rec: [{use: sasrec, label: SASRec, with: {recipe: s3rec}}]

datasets:
  beauty: {use: beauty, split: last-item}
  s3-sports:
    use: sequences
    with:
      path:
        url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Sports_and_Outdoors.txt
        sha256: 2a095e0648872beb9982408958290f5d655db5be2911c3756b5446de9f0b8de2
        folder: s3-sports
    split: last-item
  s3-yelp:
    like: s3-sports
    with:
      path:
        url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Yelp.txt
        sha256: 724b219106b81dd2349027da997334ddb6da9fe2f152ad6e0d97a93170f7caed
        folder: s3-yelp
  s3-lastfm:
    like: s3-sports
    with:
      path:
        url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/LastFM.txt
        sha256: 9ded486adb5b0fe9dc761950afa0a9a05e93ff018992e0c52bf11afec529f802
        folder: s3-lastfm

experiments:
  full:
    datasets: [beauty, s3-sports, s3-yelp, s3-lastfm]
    task: next-item
    exclude: history
    select: ndcg@20
    models: [{use: top, label: PopRec}]
    metrics: [hit@5, ndcg@5, hit@10, ndcg@10, hit@20, ndcg@20]
    published:
      - source: Zhou et al. 2020, README (model-transcribed from an image)
        file: published/zhou-2020-full.csv
        margin: 10%
        rows: [SASRec]
        discrepancies: &leak
          - {model: PopRec, reason: its figures come out only when test events are counted too}

  # The negatives are drawn again, since only one of the authors' files of them could be had.
  sampled:
    like: full
    candidates: {sample: 99, validation: all}
    metrics: [hit@1, hit@5, ndcg@5, hit@10, ndcg@10, mrr]
    published:
      - source: Zhou et al. 2020 (model-transcribed from an image)
        file: published/zhou-2020-sampled.csv
        margin: 10%
        rows: [SASRec]
        discrepancies: *leak
      - source: Zhou et al. 2020, logs
        file: published/zhou-2020-logs.csv
        margin: 10%
        rows: [SASRec]

  # One training serves both. The authors train on a user's last 50 items, and we on all, in pieces.
  sasrec-full: {like: full, datasets: [s3-lastfm], models: [s3rec]}
  sasrec-sampled: {like: sampled, datasets: [s3-lastfm], models: [s3rec]}
