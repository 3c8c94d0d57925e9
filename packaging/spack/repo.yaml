repo:
  namespace: tessera
