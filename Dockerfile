FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/curvecast/bin:$PATH
RUN python -m venv /opt/curvecast
WORKDIR /source
# PyPI's torch brings gigabytes of CUDA libraries that nothing here uses.
COPY constraints.txt .
RUN pip install -c constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
COPY . .
RUN pip install -c constraints.txt .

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
