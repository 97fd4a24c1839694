# The resource group, and the names that the other files share.
#
# Start with network.tf for who can reach what, and machines.tf for how a VM comes up.

resource "azurerm_resource_group" "main" {
  name     = local.unique_name
  location = var.location
  tags     = var.tags
}

# Vaults, storage accounts and managed databases need names that are unique across Azure.
resource "random_id" "suffix" {
  byte_length = 3
}

data "azurerm_client_config" "operator" {}

locals {
  unique_name    = "${var.name}-${random_id.suffix.hex}"
  resource_group = azurerm_resource_group.main.name
  location       = azurerm_resource_group.main.location

  # The storage firewall takes a single address only without its /32.
  operator_addresses = [for address in var.operator_addresses : trimsuffix(address, "/32")]
}
