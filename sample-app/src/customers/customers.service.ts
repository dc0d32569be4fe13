import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { isRowId } from '../database/row-id.js';
import { Customer } from './customer.entity.js';
import type { CreateCustomerDto } from './customers.dto.js';
import { hashPassword, matchesHash } from './password.js';

/** Customer accounts. */
@Injectable()
export class CustomersService {
  constructor(@InjectRepository(Customer) private readonly customers: Repository<Customer>) {}

  list(): Promise<Customer[]> {
    return this.customers.find({ order: { id: 'ASC' }, take: 100 });
  }

  async findOne(id: number): Promise<Customer> {
    const customer = isRowId(id) && (await this.customers.findOneBy({ id }));
    if (!customer) throw new NotFoundException(`There is no customer ${id}.`);
    return customer;
  }

  async findByLogin(email: string, password: string): Promise<Customer | undefined> {
    const customer = await this.customers.findOneBy({ email });
    return customer && (await matchesHash(password, customer.passwordHash)) ? customer : undefined;
  }

  async create({ name, email, phone, password }: CreateCustomerDto): Promise<Customer> {
    if (await this.customers.existsBy({ email })) {
      throw new ConflictException(`${email} already has an account.`);
    }
    await this.customers.insert({ name, email, phone, passwordHash: await hashPassword(password) });
    return this.customers.findOneByOrFail({ email });
  }
}
