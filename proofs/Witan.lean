import Witan.Proofs.Examples
