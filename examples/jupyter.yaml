# An image to work in: TVM with JupyterLab. Build it, and then start it in this folder:
#
#   tvm-matrix build -f jupyter.yaml
#   docker run --rm -it --user "$(id -u):$(id -g)" -v "${PWD}/notebooks:/work" \
#     -p 127.0.0.1:8888:8888 tvm-matrix:lab-llvm-py3.12 jupyter lab --ip=0.0.0.0 --no-browser
#
# Open the address that it prints, and then first-model.ipynb.
version: 1

tvm:
  lab: {git: https://github.com/apache/tvm, ref: v0.27.0}
python: [3.12]

overrides:
  - image:
      pip: [jupyterlab]
      packages: [grep, sed]  # for its terminal: an image has only bash and coreutils

store: ../artifacts
