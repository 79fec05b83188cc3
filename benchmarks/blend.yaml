# The default `hybrid` beside its parts, on S3-Rec's files: harness run benchmarks/blend.yaml
extends: ../suites/ledger/zhou-2020.yaml
title: The default blend
seeds: [0]

experiments:
  full: null
  sampled: null
  sasrec-full: null
  sasrec-sampled: null
  small:
    datasets: [s3-lastfm, beauty]
    task: next-item
    exclude: history
    models: [sasrec, ials, sequential-rules, hybrid]
    metrics: [hit@10, ndcg@10]
  large: {like: small, datasets: [s3-sports, s3-yelp]}
