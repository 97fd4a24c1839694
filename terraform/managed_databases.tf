# MySQL and Redis, as Azure services with private addresses only.

resource "azurerm_mysql_flexible_server" "main" {
  name                   = local.unique_name
  resource_group_name    = local.resource_group
  location               = local.location
  version                = "8.4"
  sku_name               = var.mysql_sku
  administrator_login    = "braid"
  administrator_password = random_password.main["mysql"].result
  backup_retention_days  = 14
  delegated_subnet_id    = azurerm_subnet.main["mysql"].id
  private_dns_zone_id    = azurerm_private_dns_zone.main["mysql"].id
  public_network_access  = "Disabled"
  tags                   = var.tags

  storage {
    auto_grow_enabled  = true
    io_scaling_enabled = true
  }

  lifecycle {
    # Azure picks the zone.
    ignore_changes = [zone]
  }

  depends_on = [
    azurerm_private_dns_zone_virtual_network_link.main,
    azurerm_subnet_network_security_group_association.main,
  ]
}

resource "azurerm_mysql_flexible_server_configuration" "require_tls" {
  name                = "require_secure_transport"
  resource_group_name = local.resource_group
  server_name         = azurerm_mysql_flexible_server.main.name
  value               = "ON"
}

resource "azurerm_mysql_flexible_database" "braid" {
  name                = "braid"
  resource_group_name = local.resource_group
  server_name         = azurerm_mysql_flexible_server.main.name
  charset             = "utf8mb4"
  collation           = "utf8mb4_bin"

  # The server takes one management operation at a time.
  depends_on = [azurerm_mysql_flexible_server_configuration.require_tls]
}

resource "azurerm_managed_redis" "main" {
  name                  = local.unique_name
  resource_group_name   = local.resource_group
  location              = local.location
  sku_name              = var.redis_sku
  public_network_access = "Disabled"
  tags                  = var.tags

  # A promoted replica or a restored snapshot can lack the end of the change log. Braid notices
  # that by the server's identity, which this service's proxy is not documented to pass on. With
  # no replica and no snapshot, a failure loses the whole log, and Braid always notices that.
  high_availability_enabled = false

  default_database {
    # Braid's client is not a cluster client.
    clustering_policy                  = "NoCluster"
    client_protocol                    = "Encrypted"
    access_keys_authentication_enabled = true
    # Under pressure, evict finished timelines, which expire, and not the log.
    eviction_policy = "VolatileLRU"
  }
}

resource "azurerm_private_endpoint" "redis" {
  name                = "${var.name}-redis"
  resource_group_name = local.resource_group
  location            = local.location
  subnet_id           = azurerm_subnet.main["redis"].id
  tags                = var.tags

  private_service_connection {
    name                           = "redis"
    private_connection_resource_id = azurerm_managed_redis.main.id
    subresource_names              = ["redisEnterprise"]
    is_manual_connection           = false
  }

  private_dns_zone_group {
    name                 = "redis"
    private_dns_zone_ids = [azurerm_private_dns_zone.main["redis"].id]
  }
}

resource "azurerm_private_dns_zone" "main" {
  for_each = {
    mysql = "${local.unique_name}.private.mysql.database.azure.com"
    redis = "privatelink.redis.azure.net"
  }

  name                = each.value
  resource_group_name = local.resource_group
  tags                = var.tags
}

resource "azurerm_private_dns_zone_virtual_network_link" "main" {
  for_each = azurerm_private_dns_zone.main

  name                  = var.name
  resource_group_name   = local.resource_group
  private_dns_zone_name = each.value.name
  virtual_network_id    = azurerm_virtual_network.main.id
  tags                  = var.tags
}
