# docker build -f docker/Dockerfile .
FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev build
RUN cmake --install build/release --prefix /out --strip && install -s build/release/examples/cart/cart-service /out/bin/

FROM debian:12-slim
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates libuv1 libssl3 libsimdjson14 libdeflate0 libexpat1 libyaml-0-2 zlib1g && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/bin/ /usr/local/bin/
USER nobody
CMD ["dynaloop-fake", "--host", "0.0.0.0", "--port", "8000"]
