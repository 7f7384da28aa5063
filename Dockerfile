FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/curvecast/bin:$PATH
RUN python -m venv /opt/curvecast
WORKDIR /source
COPY constraints.txt requirements.lock ./
# The usual build of torch brings gigabytes of CUDA libraries. Set this empty to get them.
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu
RUN [ -z "$TORCH_CPU_INDEX" ] \
    || pip install -c constraints.txt --no-deps --index-url "$TORCH_CPU_INDEX" torch
COPY . .
RUN pip install -c constraints.txt -c requirements.lock .

FROM python:3.11-slim
ENV PATH=/opt/curvecast/bin:$PATH PYTHONUNBUFFERED=1
COPY --from=build /opt/curvecast /opt/curvecast
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home curvecast && install -d -o curvecast /data /certs
USER 10001
WORKDIR /data
EXPOSE 8000
# On any address but loopback, the server starts only with CURVECAST_API_KEY set.
CMD ["curvecast", "serve", "--host", "0.0.0.0"]
