# The parallel part of the other workflows, which upload their lock as the artifact "lock".
name: Build

on:
  workflow_call:
    inputs:
      folder:
        description: The folder of the matrix and its lock.
        type: string
        required: true
      file:
        description: The matrix's name in that folder.
        type: string
        required: true
      jobs:
        description: What `tvm-matrix plan --github` printed.
        type: string
        required: true

permissions:
  contents: read
  id-token: write
  packages: write # to push images to GitHub's registry; the caller must grant it too

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(inputs.jobs) }}
    env:
      STORE: ${{ vars.STORE }}
      MATRIX: ${{ inputs.folder }}/${{ inputs.file }}
      CELLS: ${{ join(matrix.cells, ' ') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install .
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
          role-duration-seconds: 21600
      - uses: actions/download-artifact@v6
        with:
          name: lock
          path: ${{ inputs.folder }}
      # With `cache: store` in the matrix, the jobs share compiled objects through the store.
      - run: tvm-matrix build --locked -f "$MATRIX" --store "$STORE" --cells "$CELLS"
