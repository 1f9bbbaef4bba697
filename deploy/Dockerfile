# From the repository's root: docker build --file deploy/Dockerfile --tag signalbox .

FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
# The native modules come prebuilt.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN mkdir /packed && npm pack --pack-destination /packed

FROM node:24-bookworm-slim
RUN --mount=from=build,source=/packed,target=/packed \
    npm install --global --ignore-scripts --no-audit --no-fund /packed/signalbox-*.tgz && npm cache clean --force
ENV SIGNALBOX_KEYCHAIN=off
# The image's user "node", by number so that an orchestrator can tell that it is not root.
USER 1000:1000
WORKDIR /home/node
ENTRYPOINT ["signalbox"]
CMD ["worker"]
