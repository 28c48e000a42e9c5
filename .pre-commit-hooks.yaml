- id: bottega-check
  name: Check skills
  description: Checks every skill in the repository against the format's rules. Needs `bottega` on PATH.
  entry: bottega check
  language: system
  pass_filenames: false
- id: bottega-scan
  name: Scan skills
  description: Refuses a commit if a skill in the repository fails the scan. Needs `bottega` on PATH.
  entry: bottega scan .
  language: system
  pass_filenames: false
