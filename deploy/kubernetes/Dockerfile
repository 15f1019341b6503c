# An image of the tarball that `./dev package` builds:
#
#   docker build -f deploy/kubernetes/Dockerfile -t tracectl build/packages
FROM debian:12-slim
ADD tracectl-*-linux-*.tar.gz /opt/
RUN ln -s /opt/tracectl-*/bin/* /usr/local/bin/
USER 1000
ENTRYPOINT ["tracectld"]
