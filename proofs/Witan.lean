import Witan.Proofs.Examples
import Witan.Proofs.Transcript
