image:
  prefix: registry.example.com/fairmirror-
secret: fairmirror
providerSecret: model-providers
tls:
  secret: fairmirror-tls
settings:
  routes:
    - model: gpt-4o
      share: 0.1
      dollars_per_day: 50
