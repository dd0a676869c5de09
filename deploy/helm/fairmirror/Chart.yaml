apiVersion: v2
name: fairmirror
description: A gateway that audits LLM mortgage underwriting for racial disparities, on live traffic
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
