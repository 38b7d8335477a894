FROM node:26-slim AS build
WORKDIR /opt/sagaloop
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
# Temporal's worker reads the system's roots for TLS. tini reaps what shell steps leave behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/sagaloop/package.json /opt/sagaloop/
COPY --from=build /opt/sagaloop/node_modules /opt/sagaloop/node_modules
COPY --from=build /opt/sagaloop/dist /opt/sagaloop/dist
COPY --from=build /opt/sagaloop/examples /opt/sagaloop/examples
RUN ln -s /opt/sagaloop/dist/cli.js /usr/local/bin/sagaloop && install --directory --owner node --group node /work

ENV NODE_ENV=production
USER 1000:1000
WORKDIR /work
EXPOSE 8080 9464
ENTRYPOINT ["tini", "--", "sagaloop"]
CMD ["worker", "--blueprints", "/blueprints", "--health", "0.0.0.0:8080", "--metrics", "0.0.0.0:9464"]
