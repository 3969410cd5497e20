// Package authority has the certificate that a cluster publishes as its root.
package authority

// Certificate is well formed, and valid for all of virtual time. Nobody has its key, so it vouches for nothing.
const Certificate = `-----BEGIN CERTIFICATE-----
MIIBYDCCAQWgAwIBAgIBATAKBggqhkjOPQQDAjAWMRQwEgYDVQQDEwtmYWtlY2x1
c3RlcjAgFw05OTAxMDEwMDAwMDBaGA8yMjUwMDEwMTAwMDAwMFowFjEUMBIGA1UE
AxMLZmFrZWNsdXN0ZXIwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAATZ7FrhvfDL
Fn+sQYVFCbJJtKaNMauw/wosNr5o5nVd8PgIjpknBiNXs/h7UXyuCJ7IAB+BXJTh
nYkj+46hg957o0IwQDAOBgNVHQ8BAf8EBAMCAoQwDwYDVR0TAQH/BAUwAwEB/zAd
BgNVHQ4EFgQUOTf/odPtlrwlXV1VtolatNCl+70wCgYIKoZIzj0EAwIDSQAwRgIh
AJWNug0dQSMeRDZoTDzKW4SwTOstBIgPPSAciEvOM84iAiEAocqaTDdw11bUT73J
0r60jLhVf8JtyQFO3ak4IBVjBMo=
-----END CERTIFICATE-----
`
