# HierTrans on an edition of Cell Phones that downloads with its relations.
extends: hiertrans.yaml
title: HierTrans (a reconstruction), on open data

replace:
  phones: [cellphones]
  phones-undated: [cellphones-undated]
  electronics: []
  electronics-undated: []
  home: []
  home-undated: []

datasets:
  cellphones: {use: cellphones, split: last-item}
  cellphones-undated: {like: cellphones, undated: true}

experiments:
  comparison: {seeds: [0, 1, 2]}
