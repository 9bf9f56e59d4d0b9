format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/01-task-and-data
      - file: book/02-scoring
  - caption: DTMINet
    chapters:
      - file: book/03-swin-encoders
      - file: book/04-afe-cmi-gma
      - file: book/05-dtminet-training
  - caption: DiffRGBD
    chapters:
      - file: book/06-diffusing-a-mask
      - file: book/07-sam2-with-adapters
      - file: book/08-mdam
      - file: book/09-tcem-and-tsrm
      - file: book/10-diffrgbd-training
  - caption: Reproduction
    chapters:
      - file: book/11-benchmarks
      - file: book/12-dtminet-ablations
      - file: book/13-diffrgbd-ablations
      - file: book/14-inside-the-networks
  - caption: Beyond
    chapters:
      - file: book/15-does-diffusion-help
      - file: book/16-your-own-images
  - caption: Reference
    chapters:
      - file: book/reference/commands
      - file: book/reference/configuration
      - file: book/reference/api
      - file: book/reference/files
      - file: book/reference/model
      - file: book/reference/metrics
      - file: book/reference/departures
      - file: book/reference/results
      - file: book/reference/speed
      - file: book/reference/bibliography
