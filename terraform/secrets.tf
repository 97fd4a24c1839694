# Generated secrets, the vault that holds them, and which VMs may read each.
#
# Cloud-init text is readable by every process on a VM, so it carries only the secrets' names.
# A VM fetches the values at each boot, with its managed identity, into memory.

resource "random_password" "main" {
  for_each = toset(["braid", "metrics", "mysql", "mongodb", "mongodb-admin", "mongodb-key", "neo4j"])

  # Letters and digits need no escaping in a URL; MySQL asks for three kinds of character.
  length      = 48
  special     = false
  min_lower   = 1
  min_upper   = 1
  min_numeric = 1
}

locals {
  passwords    = { for name, password in random_password.main : name => password.result }
  certificates = { for name, certificate in tls_locally_signed_cert.server : name => certificate.cert_pem }
  private_keys = { for name, key in tls_private_key.server : name => key.private_key_pem_pkcs8 }

  endpoints = {
    mysql   = "${azurerm_mysql_flexible_server.main.fqdn}:${local.ports.mysql}"
    redis   = "${azurerm_managed_redis.main.hostname}:${local.ports.redis}"
    mongodb = "${local.database_addresses.mongodb}:${local.ports.mongodb}"
    neo4j   = "${local.database_addresses.neo4j}:${local.ports.neo4j}"
  }

  braid_environment = <<-END
    BRAID_MYSQL_URL=mysql://braid:${local.passwords.mysql}@${local.endpoints.mysql}/braid?require_ssl=true
    BRAID_NEO4J_URL=bolt+s://neo4j:${local.passwords.neo4j}@${local.endpoints.neo4j}
    BRAID_MONGODB_URL=mongodb://braid:${local.passwords.mongodb}@${local.endpoints.mongodb}/braid?replicaSet=braid&tls=true
    BRAID_REDIS_URL=rediss://:${urlencode(azurerm_managed_redis.main.default_database[0].primary_access_key)}@${local.endpoints.redis}
    BRAID_SECRET=${local.passwords.braid}
    BRAID_METRICS_TOKEN=${local.passwords.metrics}
    BRAID_CACHE_MIB=${var.braid_cache_mib}
  END

  # A secret's name starts with the one role that may read it.
  secrets = {
    braid-environment      = local.braid_environment
    braid-certificate      = var.certificate_files == null ? local.certificates.site : file(var.certificate_files.chain)
    braid-private-key      = var.certificate_files == null ? local.private_keys.site : sensitive(file(var.certificate_files.key))
    mongodb-password       = local.passwords.mongodb
    mongodb-admin-password = local.passwords.mongodb-admin
    mongodb-replica-key    = local.passwords.mongodb-key
    mongodb-tls            = "${local.certificates.mongodb}${local.private_keys.mongodb}"
    neo4j-password         = local.passwords.neo4j
    neo4j-certificate      = local.certificates.neo4j
    neo4j-private-key      = local.private_keys.neo4j
  }
  secret_readers = { for name in keys(local.secrets) : name => split("-", name)[0] }
}

resource "azurerm_key_vault" "main" {
  name                       = local.unique_name
  resource_group_name        = local.resource_group
  location                   = local.location
  tenant_id                  = data.azurerm_client_config.operator.tenant_id
  sku_name                   = "standard"
  rbac_authorization_enabled = true
  soft_delete_retention_days = 7
  # Purge protection would make the vault outlive `terraform destroy`.
  purge_protection_enabled = false
  tags                     = var.tags

  network_acls {
    default_action             = "Deny"
    bypass                     = "None"
    ip_rules                   = local.operator_addresses
    virtual_network_subnet_ids = [for role in keys(local.roles) : azurerm_subnet.main[role].id]
  }
}

resource "azurerm_key_vault_secret" "main" {
  for_each = local.secret_readers

  name         = each.key
  value        = local.secrets[each.key]
  key_vault_id = azurerm_key_vault.main.id
  tags         = var.tags

  depends_on = [time_sleep.operator_roles]
}

resource "azurerm_user_assigned_identity" "main" {
  for_each = local.roles

  name                = "${var.name}-${each.key}"
  resource_group_name = local.resource_group
  location            = local.location
  tags                = var.tags
}

resource "azurerm_role_assignment" "read_secret" {
  for_each = local.secret_readers

  scope                = azurerm_key_vault_secret.main[each.key].resource_versionless_id
  role_definition_name = "Key Vault Secrets User"
  principal_id         = azurerm_user_assigned_identity.main[each.value].principal_id
  principal_type       = "ServicePrincipal"
}

resource "azurerm_role_assignment" "operator" {
  for_each = {
    "Key Vault Secrets Officer"     = azurerm_key_vault.main.id
    "Storage Blob Data Contributor" = azurerm_storage_account.main.id
  }

  scope                = each.value
  role_definition_name = each.key
  principal_id         = data.azurerm_client_config.operator.object_id
}

# A new role takes a while to reach the services that enforce it.
resource "time_sleep" "operator_roles" {
  create_duration = "120s"

  depends_on = [azurerm_role_assignment.operator]
}
