apiVersion: 1

providers:
  - name: fairmirror
    folder: fairmirror
    type: file
    options:
      path: /var/lib/grafana/dashboards
