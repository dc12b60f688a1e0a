apiVersion: v2
name: olc-gateway
description: A gateway that limits, meters and protects model servers.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
