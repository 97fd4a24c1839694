# The private network: one subnet for Braid and one for each database.
#
# Every subnet refuses all inbound traffic but what `subnets` lists. Nothing admits SSH;
# commands reach a VM through Azure's own agent.

locals {
  address_space = "10.42.0.0/16"
  ranges = {
    for index, name in ["braid", "mysql", "redis", "mongodb", "neo4j"] :
    name => cidrsubnet(local.address_space, 8, index)
  }
  ports = { braid = 8443, mysql = 3306, redis = 10000, mongodb = 27017, neo4j = 7687 }

  subnets = {
    braid = {
      sources   = ["Internet", "AzureLoadBalancer"]
      endpoints = ["Microsoft.KeyVault", "Microsoft.Storage"]
    }
    # Flexible Server's nodes talk to each other, and keep their backups in Azure Storage.
    mysql   = { sources = [local.ranges.braid, local.ranges.mysql], endpoints = ["Microsoft.Storage"] }
    redis   = { sources = [local.ranges.braid], endpoints = [] }
    mongodb = { sources = [local.ranges.braid], endpoints = ["Microsoft.KeyVault"] }
    neo4j   = { sources = [local.ranges.braid], endpoints = ["Microsoft.KeyVault"] }
  }

  # Azure keeps the first four addresses of a subnet for itself.
  database_addresses = { for name in keys(var.database_vms) : name => cidrhost(local.ranges[name], 4) }
}

resource "azurerm_virtual_network" "main" {
  name                = var.name
  resource_group_name = local.resource_group
  location            = local.location
  address_space       = [local.address_space]
  tags                = var.tags
}

resource "azurerm_subnet" "main" {
  for_each = local.subnets

  name                            = each.key
  resource_group_name             = local.resource_group
  virtual_network_name            = azurerm_virtual_network.main.name
  address_prefixes                = [local.ranges[each.key]]
  service_endpoints               = each.value.endpoints
  default_outbound_access_enabled = false
  # Without this, a private endpoint ignores its subnet's security group.
  private_endpoint_network_policies = each.key == "redis" ? "Enabled" : "Disabled"

  dynamic "delegation" {
    for_each = each.key == "mysql" ? ["mysql"] : []
    content {
      name = delegation.value
      service_delegation {
        name    = "Microsoft.DBforMySQL/flexibleServers"
        actions = ["Microsoft.Network/virtualNetworks/subnets/join/action"]
      }
    }
  }
}

resource "azurerm_network_security_group" "main" {
  for_each = local.subnets

  name                = "${var.name}-${each.key}"
  resource_group_name = local.resource_group
  location            = local.location
  tags                = var.tags

  dynamic "security_rule" {
    for_each = each.value.sources
    content {
      name                       = "allow-${security_rule.key}"
      priority                   = 100 + security_rule.key
      direction                  = "Inbound"
      access                     = "Allow"
      protocol                   = "Tcp"
      source_address_prefix      = security_rule.value
      source_port_range          = "*"
      destination_address_prefix = local.ranges[each.key]
      destination_port_range     = local.ports[each.key]
    }
  }

  # Azure's default rules would otherwise admit the whole virtual network.
  security_rule {
    name                       = "deny-the-rest"
    priority                   = 4096
    direction                  = "Inbound"
    access                     = "Deny"
    protocol                   = "*"
    source_address_prefix      = "*"
    source_port_range          = "*"
    destination_address_prefix = "*"
    destination_port_range     = "*"
  }
}

resource "azurerm_subnet_network_security_group_association" "main" {
  for_each = local.subnets

  subnet_id                 = azurerm_subnet.main[each.key].id
  network_security_group_id = azurerm_network_security_group.main[each.key].id
}

# VMs fetch packages and updates through a NAT gateway, which admits nothing from outside.
resource "azurerm_nat_gateway" "main" {
  name                = var.name
  resource_group_name = local.resource_group
  location            = local.location
  tags                = var.tags
}

resource "azurerm_public_ip" "outbound" {
  name                = "${var.name}-outbound"
  resource_group_name = local.resource_group
  location            = local.location
  allocation_method   = "Static"
  sku                 = "Standard"
  tags                = var.tags
}

resource "azurerm_nat_gateway_public_ip_association" "main" {
  nat_gateway_id       = azurerm_nat_gateway.main.id
  public_ip_address_id = azurerm_public_ip.outbound.id
}

resource "azurerm_subnet_nat_gateway_association" "main" {
  for_each = local.roles

  subnet_id      = azurerm_subnet.main[each.key].id
  nat_gateway_id = azurerm_nat_gateway.main.id
}
