# The agent, and the shims for an init container to copy. From the top of the repository:
#   docker build -f deploy/Dockerfile -t localhost/leasewatch:0.2.0 .

FROM debian:12 AS build
WORKDIR /src
COPY . .
RUN scripts/package \
    && mkdir /opt/leasewatch \
    && tar -xzf build/package/leasewatch-*-linux-*.tar.gz -C /opt/leasewatch --strip-components=1

FROM debian:12-slim
COPY --from=build /opt/leasewatch /opt/leasewatch
ENV PATH=/opt/leasewatch/bin:$PATH
# Enough to copy a shim. The chart runs the agent as root, with four capabilities.
USER 65532:65532
EXPOSE 19470
ENTRYPOINT ["leasewatch"]
CMD ["agent", "--web.listen-address=:19470"]
