# One image for the API and the workers. `--build-arg EXTRAS=gpu` adds the CUDA libraries.
FROM python:3.14-slim AS build
ARG EXTRAS=""
RUN python -m venv /opt/dither
WORKDIR /src
COPY . .
# The cache spares a rebuild the downloads. pip compiles byte code, without which Keras loads slowly.
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/dither/bin/pip install --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.14-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home dither && install -d -o dither -g dither -m 700 /data
COPY --from=build /opt/dither /opt/dither
ENV PATH=/opt/dither/bin:$PATH \
    DITHER_DATA_DIR=/data \
    KERAS_HOME=/data/keras
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["dither", "serve", "--host", "0.0.0.0"]
