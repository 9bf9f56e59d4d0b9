format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/01-task-and-data
      - file: book/02-scoring
  - caption: DTMINet
    chapters:
      - file: book/05-dtminet-training
  - caption: DiffRGBD
    chapters:
      - file: book/10-diffrgbd-training
  - caption: Reference
    chapters:
      - file: book/reference/commands
      - file: book/reference/configuration
      - file: book/reference/files
      - file: book/reference/metrics
      - file: book/reference/departures
      - file: book/reference/results
      - file: book/reference/speed
