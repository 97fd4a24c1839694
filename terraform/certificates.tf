# A private CA, and its certificates for MongoDB, Neo4j and, until you bring your own, the site.

locals {
  certificate_hours = 10 * 365 * 24

  certificate_subjects = {
    mongodb = { dns_names = [], ip_addresses = [local.database_addresses.mongodb] }
    neo4j   = { dns_names = [], ip_addresses = [local.database_addresses.neo4j] }
    site    = { dns_names = [local.site_host], ip_addresses = [] }
  }
}

resource "tls_private_key" "ca" {
  algorithm = "RSA"
  rsa_bits  = 3072
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = local.certificate_hours
  allowed_uses          = ["cert_signing"]

  subject {
    common_name = "${local.unique_name} CA"
  }
}

resource "tls_private_key" "server" {
  for_each = local.certificate_subjects

  algorithm = "RSA"
  rsa_bits  = 2048
}

resource "tls_cert_request" "server" {
  for_each = local.certificate_subjects

  private_key_pem = tls_private_key.server[each.key].private_key_pem
  dns_names       = each.value.dns_names
  ip_addresses    = each.value.ip_addresses

  subject {
    common_name = each.key
  }
}

resource "tls_locally_signed_cert" "server" {
  for_each = local.certificate_subjects

  cert_request_pem      = tls_cert_request.server[each.key].cert_request_pem
  ca_private_key_pem    = tls_private_key.ca.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.ca.cert_pem
  validity_period_hours = local.certificate_hours
  # A replica set member also connects to itself, as a client.
  allowed_uses = concat(
    ["digital_signature", "key_encipherment", "server_auth"],
    each.key == "mongodb" ? ["client_auth"] : [],
  )
}
