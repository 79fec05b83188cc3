# SASRec on S3-Rec's three larger datasets.
extends: ../zhou-2020.yaml

experiments:
  full:
    datasets: [beauty, s3-sports, s3-yelp]
    models: [s3rec]
  sampled: {datasets: [beauty, s3-sports, s3-yelp], models: [s3rec]}
  sasrec-full: null
  sasrec-sampled: null
