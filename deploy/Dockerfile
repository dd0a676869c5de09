# From the repository's root: docker build -f deploy/Dockerfile --target gateway|worker|estimator .
# BASE needs python3 (3.11 or later) with its venv module, CA certificates and useradd.
ARG BASE=python:3.11-slim-bookworm

FROM $BASE AS tools
ENV PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all: PATH=/opt/tools/bin:$PATH
COPY requirements/build.txt /requirements/
RUN python3 -m venv --without-pip /opt/fairmirror \
 && python3 -m venv /opt/tools \
 && pip install --require-hashes -r /requirements/build.txt

FROM tools AS wheel
WORKDIR /source
COPY . .
RUN hatchling build --target wheel --directory /wheel

FROM tools AS gateway-packages
COPY requirements/gateway.txt /requirements/
RUN pip --python /opt/fairmirror install --require-hashes --no-deps -r /requirements/gateway.txt
COPY --from=wheel /wheel /wheel
RUN pip --python /opt/fairmirror install --no-deps /wheel/*.whl

FROM tools AS estimator-packages
COPY requirements/estimator.txt /requirements/
RUN pip --python /opt/fairmirror install --require-hashes --no-deps -r /requirements/estimator.txt
COPY --from=wheel /wheel /wheel
RUN pip --python /opt/fairmirror install --no-deps /wheel/*.whl

# A service writes only to /tmp and its data folder, so the rest can be mounted read-only.
FROM $BASE AS service
RUN useradd --uid 10001 --user-group --no-log-init --home-dir /tmp --shell /usr/sbin/nologin fairmirror \
 && install --directory --owner fairmirror --group fairmirror --mode 700 /var/lib/fairmirror
ENV PATH=/opt/fairmirror/bin:$PATH PYTHONUNBUFFERED=1 FAIRMIRROR_DATA_DIR=/var/lib/fairmirror
WORKDIR /tmp
USER 10001:10001
ENTRYPOINT ["fairmirror"]

FROM service AS estimator
COPY --from=estimator-packages /opt/fairmirror /opt/fairmirror
EXPOSE 9464 50052
CMD ["estimator"]

FROM service AS worker
COPY --from=gateway-packages /opt/fairmirror /opt/fairmirror
CMD ["worker"]

FROM worker AS gateway
EXPOSE 8080 50051
CMD ["gateway"]
